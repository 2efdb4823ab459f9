module github.com/ghosty/ghosty

go 1.26.0

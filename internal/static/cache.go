package static

import (
	"math"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/singleflight"
)

const (
	cacheSize = 32 << 20
	// entrySize is about what an entry takes besides its name and content.
	entrySize = 1024
	// maxLoading bounds the memory that files take before they are in the cache.
	maxLoading = 4
)

// cache is shared by every site, so that memory does not grow with their number.
var cache = sync.OnceValue(func() *fileCache {
	files, _ := simplelru.NewLRU[cacheKey, *file](math.MaxInt, nil)
	return &fileCache{files: files, loading: make(chan struct{}, maxLoading)}
})

type cacheKey struct{ site, name string }

// fileCache keeps the files most lately asked for. A nil one records that there is none of that name.
type fileCache struct {
	loads   singleflight.Group
	loading chan struct{}

	mu    sync.Mutex
	files *simplelru.LRU[cacheKey, *file]
	size  int
}

func (c *fileCache) get(s *site, name string) (*file, error) {
	c.mu.Lock()
	found, ok := c.files.Get(cacheKey{s.id, name})
	c.mu.Unlock()
	if ok {
		return found, nil
	}
	// The name may be part of a much longer request line, which the cache must not keep alive.
	key := cacheKey{s.id, strings.Clone(name)}
	loaded, err, _ := c.loads.Do(key.site+key.name, func() (any, error) {
		c.loading <- struct{}{}
		defer func() { <-c.loading }()
		found, err := s.load(key.name)
		if err == nil {
			c.add(key, found)
		}
		return found, err
	})
	return loaded.(*file), err
}

func (c *fileCache) add(key cacheKey, found *file) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.files.Contains(key) {
		return
	}
	c.files.Add(key, found)
	for c.size += weight(key, found); c.size > cacheSize; {
		key, oldest, _ := c.files.RemoveOldest()
		c.size -= weight(key, oldest)
	}
}

func weight(key cacheKey, found *file) int {
	size := entrySize + len(key.name)
	if found != nil {
		size += cap(found.plain.content) + cap(found.gzipped.content)
	}
	return size
}

package server

import (
	"cmp"
	"context"
	"net/netip"

	"github.com/ghosty/ghosty/internal/platform/features/builds"
	"github.com/ghosty/ghosty/internal/platform/infra/diskspace"
	"github.com/ghosty/ghosty/internal/platform/infra/images"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/sandbox"
)

// DefaultPackagesImage is that of Config.PackagesImage.
const DefaultPackagesImage = builds.DefaultPackagesImage

// withImages lets a builder pull images, or tells it why this server runs none.
func (s *Server) withImages(builder *builds.Builder) *builds.Builder {
	switch {
	case s.config.onCluster():
		builder.NoImages = runner.NoImages("it runs apps on Kubernetes")
	case s.NotIsolated != "":
		builder.NoImages = runner.NoImages("it runs apps without a sandbox")
	}
	builder.PackagesImage = cmp.Or(s.config.PackagesImage, DefaultPackagesImage)
	builder.Images = &images.Puller{
		Layers: s.runner, Mirror: s.config.RegistryMirror, CheckDisk: diskspace.Guard(s.folder).Check,
		Permits: func(address netip.Addr) bool { return sandbox.Permits(s.config.AllowNetworks, address) },
	}
	return builder
}

func (s *Server) collectImages(ctx context.Context) error {
	return s.deploys.CollectImages(ctx, s.runner.ListOwners)
}

// Terraform-provider is a small provider with three resources, each of which
// reads and deletes through gone: a manifest, a Job and a Helm release.
package main

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
)

func main() {
	newProvider := func() provider.Provider { return &demo{} }
	if err := providerserver.Serve(context.Background(), newProvider, providerserver.ServeOpts{Address: "example.com/gone/demo"}); err != nil {
		log.Fatal(err)
	}
}

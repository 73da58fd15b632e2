package main

import (
	"context"
	"crypto/rand"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"github.com/gone/gone"
	"github.com/gone/gone/ownership"
	"github.com/gone/gone/target"
)

// All resources apply under one manager name, so only a stamp tells them apart.
const fieldManager = "Terraform"

// manifestResource is one object, applied on the server.
type manifestResource struct{ base }

type manifestModel struct {
	JSON string       `tfsdk:"json"`
	ID   types.String `tfsdk:"id"` // the stamp's owner
	UID  types.String `tfsdk:"uid"`
}

func (*manifestResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{
		"json": required(), "id": schema.StringAttribute{Computed: true}, "uid": schema.StringAttribute{Computed: true},
	}
}

func (r *manifestResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var m manifestModel
	resp.Diagnostics = req.Plan.Get(ctx, &m)
	m.ID = types.StringValue(rand.Text())
	applied, err := r.apply(ctx, m)
	if !failed(&resp.Diagnostics, "Cannot apply the manifest", err) {
		m.UID = types.StringValue(string(applied.GetUID()))
		resp.Diagnostics = resp.State.Set(ctx, m)
	}
}

func (r *manifestResource) apply(ctx context.Context, m manifestModel) (*unstructured.Unstructured, error) {
	var obj unstructured.Unstructured
	if err := obj.UnmarshalJSON([]byte(m.JSON)); err != nil {
		return nil, err
	}
	if err := ownership.Stamp(&obj, m.ID.ValueString()); err != nil {
		return nil, err
	}
	mapper, err := r.provider.flags.ToRESTMapper()
	if err != nil {
		return nil, err
	}
	mapping, err := mapper.RESTMapping(obj.GroupVersionKind().GroupKind(), obj.GroupVersionKind().Version)
	if err != nil {
		return nil, err
	}
	return r.provider.dynamic.Resource(mapping.Resource).Namespace(obj.GetNamespace()).Apply(ctx, obj.GetName(), &obj, metav1.ApplyOptions{FieldManager: fieldManager})
}

func (r *manifestResource) target(m manifestModel) target.Target {
	var obj unstructured.Unstructured
	_ = obj.UnmarshalJSON([]byte(m.JSON)) // Create has parsed it, and an empty Ref is refused
	return r.provider.cluster.Target(target.Ref{
		APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: k8stypes.UID(m.UID.ValueString()),
	})
}

func (r *manifestResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var m manifestModel
	resp.Diagnostics = req.State.Get(ctx, &m)
	state, err := r.target(m).Look(ctx)
	if !failed(&resp.Diagnostics, "Cannot read the object", err) && state.Gone() {
		resp.State.RemoveResource(ctx)
	}
}

func (r *manifestResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var m manifestModel
	if resp.Diagnostics = req.State.Get(ctx, &m); resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, r.provider.timeout)
	defer cancel()
	claim := &ownership.Claim{Managers: []string{fieldManager}, Stamp: m.ID.ValueString()}
	resp.Diagnostics = diagnose(gone.Delete(ctx, r.target(m), gone.Options{Claim: claim}))
}

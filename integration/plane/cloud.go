package plane

import (
	"context"
	"net"
	"sync"
	"testing"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	workflows "cloud.google.com/go/workflows/apiv1"
	"cloud.google.com/go/workflows/apiv1/workflowspb"
	"github.com/stretchr/testify/require"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/gone/gone/gonetest"
)

// A Cloud is a gRPC server on loopback that speaks Google's Workflows API, with
// long-running operations, and the generated client for it.
type Cloud struct {
	Client *workflows.Client
	// Injector is in the client's path.
	Injector *gonetest.Injector

	mu        sync.Mutex
	resources map[string]*CloudResource
}

// A CloudResource says how one resource behaves.
type CloudResource struct {
	// Hidden says, for each of the next requests about the resource, whether it
	// is answered as if the resource did not exist.
	Hidden []bool
	// Slow means that a delete's operation runs until Remove.
	Slow bool
	// Failure, if set, is how a delete's operation ends. The resource stays.
	Failure *status.Status
	// LosesOperation means that the operation's record cannot be found.
	LosesOperation bool

	deleting bool
}

// StartCloud starts a Cloud that lasts as long as the test.
func StartCloud(t testing.TB) *Cloud {
	c := &Cloud{Injector: gonetest.Inject(), resources: map[string]*CloudResource{}}
	server := grpc.NewServer()
	workflowspb.RegisterWorkflowsServer(server, &cloudServer{Cloud: c})
	longrunningpb.RegisterOperationsServer(server, &cloudServer{Cloud: c})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)

	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(), grpc.WithUnaryInterceptor(c.Injector.Unary))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	c.Client, err = workflows.NewClient(context.Background(), option.WithGRPCConn(conn), option.WithoutAuthentication())
	require.NoError(t, err)
	return c
}

// Add creates a resource.
func (c *Cloud) Add(name string, r CloudResource) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resources[name] = &r
}

// Remove removes a resource at once.
func (c *Cloud) Remove(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.resources, name)
}

// Has reports whether a resource exists.
func (c *Cloud) Has(name string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.resources[name] != nil
}

type cloudServer struct {
	*Cloud
	workflowspb.UnimplementedWorkflowsServer
	longrunningpb.UnimplementedOperationsServer
}

func (s *cloudServer) find(name string) (*CloudResource, error) {
	r := s.resources[name]
	hidden := false
	if r != nil && len(r.Hidden) > 0 {
		hidden, r.Hidden = r.Hidden[0], r.Hidden[1:]
	}
	if r == nil || hidden {
		return nil, status.Errorf(codes.NotFound, "%s was not found", name)
	}
	return r, nil
}

func (s *cloudServer) GetWorkflow(_ context.Context, req *workflowspb.GetWorkflowRequest) (*workflowspb.Workflow, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.find(req.GetName()); err != nil {
		return nil, err
	}
	return &workflowspb.Workflow{Name: req.GetName()}, nil
}

func (s *cloudServer) DeleteWorkflow(_ context.Context, req *workflowspb.DeleteWorkflowRequest) (*longrunningpb.Operation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.find(req.GetName())
	switch {
	case err != nil:
		return nil, err
	case r.deleting:
		return nil, status.Error(codes.Aborted, "another operation is in progress")
	case r.Slow:
		r.deleting = true
	case r.Failure == nil && !r.LosesOperation:
		delete(s.resources, req.GetName())
	}
	return &longrunningpb.Operation{Name: req.GetName()}, nil
}

func (s *cloudServer) GetOperation(_ context.Context, req *longrunningpb.GetOperationRequest) (*longrunningpb.Operation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	op := &longrunningpb.Operation{Name: req.GetName()}
	switch r := s.resources[req.GetName()]; {
	case r == nil:
		empty, err := anypb.New(&emptypb.Empty{})
		op.Done, op.Result = true, &longrunningpb.Operation_Response{Response: empty}
		return op, err
	case r.LosesOperation:
		return nil, status.Error(codes.NotFound, "the operation was not found")
	case r.Failure != nil:
		op.Done, op.Result = true, &longrunningpb.Operation_Error{Error: r.Failure.Proto()}
	}
	return op, nil
}

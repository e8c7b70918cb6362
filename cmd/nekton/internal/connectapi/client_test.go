package connectapi

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARedirectedChangeIsNoSuccess(t *testing.T) {
	routes := http.NewServeMux()
	routes.Handle("/connectors/orders/stop", http.RedirectHandler("/login", http.StatusFound))
	routes.HandleFunc("/login", func(http.ResponseWriter, *http.Request) {})
	server := httptest.NewServer(routes)
	defer server.Close()
	client, err := New(server.URL)
	require.NoError(t, err)

	err = client.Send(t.Context(), http.MethodPut, Path("connectors", "orders", "stop"), nil)
	require.Equal(t, http.StatusFound, Status(err))
}

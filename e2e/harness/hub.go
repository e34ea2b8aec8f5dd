package harness

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// Register lets Argo CD deploy to another cluster, as `argocd cluster add` would.
func (a *Argo) Register(t testing.TB, name string, spoke *Cluster) {
	t.Helper()
	authority, err := os.ReadFile(spoke.Config.CAFile)
	must(t, err)
	config, err := json.Marshal(v1alpha1.ClusterConfig{BearerToken: spoke.Config.BearerToken, TLSClientConfig: v1alpha1.TLSClientConfig{CAData: authority}})
	must(t, err)
	_, err = a.Client.CoreV1().Secrets(a.Namespace).Create(context.Background(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"argocd.argoproj.io/secret-type": "cluster"}},
		StringData: map[string]string{"name": name, "server": spoke.Config.Host, "config": string(config)},
	}, metav1.CreateOptions{})
	must(t, err)
}

// JoinedKubeconfig writes a kubeconfig with a context for each cluster. The first is the current one.
func JoinedKubeconfig(t testing.TB, clusters ...*Cluster) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "kubeconfig")
	config := api.NewConfig()
	config.CurrentContext = filepath.Base(clusters[0].dir)
	for _, c := range clusters {
		name := filepath.Base(c.dir)
		config.Clusters[name] = &api.Cluster{Server: c.Config.Host, CertificateAuthority: c.Config.CAFile}
		config.AuthInfos[name] = &api.AuthInfo{Token: c.Config.BearerToken}
		config.Contexts[name] = &api.Context{Cluster: name, AuthInfo: name}
	}
	must(t, clientcmd.WriteToFile(*config, file))
	return file
}

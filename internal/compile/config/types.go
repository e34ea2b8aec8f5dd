package config

import (
	"crypto/sha256"
	"encoding/json"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/wavegen-dev/wavegen/internal/compile/eks"
	"github.com/wavegen-dev/wavegen/internal/data"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/release"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// InCluster is the address by which Argo CD deploys to the cluster that it runs on.
const InCluster = "https://kubernetes.default.svc"

// Cluster is an evaluated cluster, with its defaults. schema/cluster.cue describes the fields.
type Cluster struct {
	Name       string `json:"-"` // the directory
	Groups     []string
	Stage      string
	Releases   string `json:"-"` // the stage whose releases it runs; empty if it follows services/
	Env        string
	Region     string
	AccountID  string
	Kubernetes string
	Repo       struct{ URL, Revision, Path string }
	Server     string
	ArgoCD     ArgoCD
	EKS        eks.Cluster
	NodeGroups map[string]NodeGroup // nil if the cluster does not list them
	Provides   Provides
	Allow      map[string]Exception
	Removed    map[string]string

	// Tree is what services read as #cluster, with the line of each value. It lacks the overrides.
	Tree         *data.Node `json:"-"`
	Teams        []*Team    `json:"-"` // by name; those that have no mistake
	teamNames    []string   // of those that have one too
	serviceNames []string   // of the project
	tiers        []tier
	digest       *treeDigest
}

// treeDigest is computed on first use. A copy of the cluster with another tree needs its own.
type treeDigest struct {
	sync.Once
	sum      [sha256.Size]byte                   // of what every service depends on
	fields   map[string]func() [sha256.Size]byte // of each of optIn
	services func() [sha256.Size]byte
}

// NodeGroup is a set of nodes with the same labels and taints.
type NodeGroup struct {
	Labels map[string]string
	Taints []Taint
}

// Taint keeps pods off a node unless they tolerate it.
type Taint struct{ Key, Value, Effect string }

// Provides is what exists without wavegen seeing it.
type Provides struct {
	APIs                []string
	Objects             []string
	StorageClasses      []string
	DefaultStorageClass string
}

// Rollout says whether a service's updates wait for earlier waves.
type Rollout string

// The rollouts. A Service's is empty where the default applies, which depends on other services.
const (
	Ordered     Rollout = "ordered"
	Independent Rollout = "independent"
)

// Service is a service as it is on one cluster: evaluated, overridden, valid, with its defaults.
// schema/service.cue describes the fields. Those that hold arbitrary data are read from Tree.
type Service struct {
	Name                string
	Enabled             bool
	Team                string // however it has come to be one of the team's
	Extends             string
	Preview             *Preview
	Namespace           string
	DependsOn           []string
	IndependentOf       map[string]string
	Critical            bool
	Rollout             Rollout
	Wait                bool
	Timeout             Duration
	Remote              *Remote
	Workload            *Workload
	Images              map[string]string
	Provides            Provides
	ApplicationName     string
	ApplicationMetadata Metadata
	Allow               map[string]Exception

	Root   release.Root `json:"-"` // where its files are
	Bases  []string     `json:"-"` // see Definition.Bases
	Charts []Chart      `json:"-"` // from `helm`, or from `charts` by key
	Tree   *data.Node   `json:"-"`
}

// Umbrella reports whether the charts come from `charts`, and so are released as one.
func (s *Service) Umbrella() bool { return len(s.Charts) > 0 && s.Charts[0].Key != "" }

// Chart is one chart of a service. Source says where it comes from.
type Chart struct {
	Key      string `json:"-"` // under `charts`; empty for `helm`
	Repo     string
	Chart    string
	Version  string
	Path     string // as written; PathOf(Tree.Get("path")) resolves it
	Git      *Tree
	Release  string
	SkipCRDs bool
	Tree     *data.Node `json:"-"`
	unset    []unset    // what overrides take back from its values files
}

// PathOf resolves a path in a definition against the directory of the file that names it.
func PathOf(n *data.Node) (string, error) { return repo.Join(path.Dir(n.Pos.File), n.Text) }

// Text is a string that users may also write as a number or a boolean.
type Text string

// UnmarshalJSON takes any scalar.
func (t *Text) UnmarshalJSON(raw []byte) error {
	if raw[0] == '"' {
		return json.Unmarshal(raw, (*string)(t))
	}
	*t = Text(raw)
	return nil
}

// Duration is a time.Duration that users write as "10m".
type Duration time.Duration

// UnmarshalJSON reads the written form.
func (d *Duration) UnmarshalJSON(raw []byte) error {
	parsed, err := time.ParseDuration(strings.Trim(string(raw), `"`))
	*d = Duration(parsed)
	return err
}

// decode fills a typed definition from data that has passed the schema.
func decode[T any](n *data.Node, into *T) finding.List {
	encoded, err := n.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(encoded, into)
	}
	if tooLarge, ok := err.(*json.UnmarshalTypeError); ok { //nolint:errorlint // Unmarshal does not wrap it.
		return finding.List{finding.Errorf(finding.InvalidDefinition, n.Pos, "the %s is out of range", tooLarge.Value)}
	} else if err != nil {
		return finding.List{finding.Errorf(finding.InvalidDefinition, n.Pos, "%s", err)}
	}
	return nil
}

package main

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wavegen-dev/wavegen/internal/config"
	"github.com/wavegen-dev/wavegen/internal/scaffold"
)

func (c *cli) addCommand() *cobra.Command {
	return group("add", "Start a service or a cluster", c.addServiceCommand(), c.addClusterCommand())
}

func (c *cli) addServiceCommand() *cobra.Command {
	var s scaffold.Service
	cmd := &cobra.Command{
		Use:   "service NAME",
		Short: "Start a service from a chart, an image or nothing",
		Example: `  wavegen add service api --image registry.example.com/api:1.0 --port 8080
  wavegen add service podinfo --repo https://charts.example.com --chart podinfo --version 6.9.0`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			s.Name = args[0]
			if s.Repo == "" && s.Chart != "" {
				return errors.New("--chart needs --repo and --version")
			}
			return c.add(config.ServicesDir, s.Name, func(*config.Project) scaffold.Files { return s.Files() })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&s.Namespace, "namespace", "", "the `NAMESPACE` of its objects (default: its name)")
	flags.StringVar(&s.Repo, "repo", "", "the `URL` of a Helm repository or OCI registry")
	flags.StringVar(&s.Chart, "chart", "", "the chart's `NAME` (default: the service's)")
	flags.StringVar(&s.Version, "version", "", "the chart's exact `VERSION`")
	flags.StringVar(&s.Image, "image", "", "the `IMAGE` of a workload")
	flags.IntVar(&s.Port, "port", 0, "the `PORT` that the workload listens on")
	cmd.MarkFlagsRequiredTogether("repo", "version")
	cmd.MarkFlagsMutuallyExclusive("repo", "image")
	cmd.MarkFlagsMutuallyExclusive("repo", "port")
	return cmd
}

func (c *cli) addClusterCommand() *cobra.Command {
	var cluster scaffold.Cluster
	cmd := &cobra.Command{
		Use:     "cluster NAME",
		Short:   "Start a cluster",
		Long:    "Start a cluster. The Git repository and the Kubernetes version come from the other clusters, unless flags give them.",
		Example: `  wavegen add cluster prod --env prod --region eu-west-1 --account-id 012345678901`,
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			cluster.Name = args[0]
			return c.add(config.ClustersDir, cluster.Name, func(p *config.Project) scaffold.Files { return cluster.Among(p).Files() })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&cluster.Env, "env", "", "the environment's `NAME`")
	flags.StringVar(&cluster.Region, "region", "", "the AWS `REGION`")
	flags.StringVar(&cluster.AccountID, "account-id", "", "the AWS account's `ID`")
	flags.StringVar(&cluster.Kubernetes, "kubernetes", "", "the Kubernetes `VERSION`")
	flags.StringVar(&cluster.Server, "server", "", "the `URL` of its API server, if Argo CD runs on a hub")
	flags.StringVar(&cluster.URL, "repo-url", "", "the `URL` at which Argo CD reads this Git repository")
	return cmd
}

func (c *cli) add(dir, name string, files func(*config.Project) scaffold.Files) error {
	if err := config.CheckName(name); err != nil {
		return err
	}
	r, err := c.open()
	if err != nil {
		return err
	}
	project, _, err := config.Open(r)
	if err != nil {
		return err
	}
	taken := map[string][]string{config.ServicesDir: project.Services, config.ClustersDir: project.Clusters}[dir]
	if slices.Contains(taken, name) {
		return fmt.Errorf("%s exists already", path.Join(dir, name))
	}
	added := files(project)
	if err := scaffold.RefuseOverwrite(r, added); err != nil {
		return err
	}
	c.repo = r.With(added)
	if findings := scaffold.Mistakes(c.repo, dir, name); len(findings) > 0 {
		return c.report(findings, nil)
	}
	return c.save(added, "edit it, then run wavegen render")
}

package main

import "github.com/spf13/cobra"

func (c *cli) refsCommand() *cobra.Command { return &cobra.Command{Use: "refs", Hidden: true} }

package main

import "github.com/spf13/cobra"

func (c *cli) promoteCommand() *cobra.Command { return &cobra.Command{Use: "promote", Hidden: true} }

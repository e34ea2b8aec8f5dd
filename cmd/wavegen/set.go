package main

import "github.com/spf13/cobra"

func (c *cli) setCommand() *cobra.Command { return &cobra.Command{Use: "set", Hidden: true} }

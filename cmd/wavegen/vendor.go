package main

import "github.com/spf13/cobra"

func (c *cli) vendorCommand() *cobra.Command { return &cobra.Command{Use: "vendor", Hidden: true} }

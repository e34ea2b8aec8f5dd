package main

import (
	"fmt"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// checkEncoding refuses flags that are not UTF-8, as CUE would store them with their bytes replaced.
// A flag that names a file is never stored, and may hold any bytes.
func checkEncoding(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		placeholder, _ := pflag.UnquoteUsage(flag)
		if value := flag.Value.String(); placeholder != "FILE" && placeholder != "DIR" && !utf8.ValidString(value) {
			err = fmt.Errorf("--%s is not UTF-8: %q; check the encoding of the shell or script", flag.Name, value)
		}
	})
	return err
}

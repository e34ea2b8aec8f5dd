package kube

import (
	"fmt"
	"regexp"
	"strconv"
)

// Version is a Kubernetes version, 1.Minor.Patch.
type Version struct{ Minor, Patch int }

var versionForm = regexp.MustCompile(`^v?1\.([0-9]{1,3})(?:\.([0-9]+))?$`)

// ParseVersion reads "1.34", "1.34.2" or "v1.34.2".
func ParseVersion(text string) (Version, error) {
	match := versionForm.FindStringSubmatch(text)
	if match == nil {
		return Version{}, fmt.Errorf("%q is not a Kubernetes version such as 1.34", text)
	}
	minor, _ := strconv.Atoi(match[1])
	patch, _ := strconv.Atoi(match[2])
	return Version{minor, patch}, nil
}

func (v Version) String() string { return fmt.Sprintf("1.%d", v.Minor) }

// Full is the version as the API server reports it.
func (v Version) Full() string { return fmt.Sprintf("v1.%d.%d", v.Minor, v.Patch) }

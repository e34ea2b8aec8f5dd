package finding

// Code names a kind of finding. Codes are a public contract; docs/findings.md describes each.
type Code string

// The finding codes.
const (
	InvalidDefinition      Code = "invalid-definition"
	MissingRef             Code = "missing-ref"
	UnknownDependency      Code = "unknown-dependency"
	DependencyCycle        Code = "dependency-cycle"
	EmptyService           Code = "empty-service"
	NameConflict           Code = "name-conflict"
	OrderingDisabled       Code = "ordering-disabled"
	StaleOutput            Code = "stale-output"
	RefDrift               Code = "ref-drift"
	SensitiveRef           Code = "sensitive-ref"
	InvalidRefs            Code = "invalid-refs"
	ServiceAccountMismatch Code = "service-account-mismatch"
	TerraformInCluster     Code = "terraform-in-cluster"
	NotImported            Code = "not-imported"
	HandOver               Code = "hand-over"
	ChartError             Code = "chart-error"
	ChartMismatch          Code = "chart-mismatch"
	NotInspected           Code = "not-inspected"
	UnknownValue           Code = "unknown-value"
	GarbledValue           Code = "garbled-value"
	UnstableOutput         Code = "unstable-output"
	UnmatchedPatch         Code = "unmatched-patch"
	UmbrellaDifference     Code = "umbrella-difference"
	InvalidObject          Code = "invalid-object"
	RemovedAPI             Code = "removed-api"
	UnknownKind            Code = "unknown-kind"
	DuplicateObject        Code = "duplicate-object"
	MissingStorageClass    Code = "missing-storage-class"
	Unschedulable          Code = "unschedulable"
	HookDeadlock           Code = "hook-deadlock"
	PlainSecret            Code = "plain-secret"
	DestructiveChange      Code = "destructive-change"
	TooManyServices        Code = "too-many-services"
	PathEscape             Code = "path-escape"
	LimitExceeded          Code = "limit-exceeded"
	UnusedAllow            Code = "unused-allow"
)

// Codes lists every code, in the order of the manual.
var Codes = []Code{
	InvalidDefinition, MissingRef, UnknownDependency, DependencyCycle, EmptyService, NameConflict, OrderingDisabled,
	StaleOutput, RefDrift, SensitiveRef, InvalidRefs, ServiceAccountMismatch, TerraformInCluster, NotImported, HandOver,
	ChartError, ChartMismatch, NotInspected,
	UnknownValue, GarbledValue, UnstableOutput, UnmatchedPatch, UmbrellaDifference, InvalidObject, RemovedAPI, UnknownKind, DuplicateObject,
	MissingStorageClass, Unschedulable, HookDeadlock, PlainSecret, DestructiveChange, TooManyServices,
	PathEscape, LimitExceeded, UnusedAllow,
}

// Allowable reports whether `allow` may silence the code. It may not where the output would be
// incomplete or undefined.
func (c Code) Allowable() bool {
	switch c {
	case InvalidDefinition, MissingRef, UnknownDependency, DependencyCycle, StaleOutput, InvalidRefs,
		ChartError, ChartMismatch, PathEscape, LimitExceeded, UnusedAllow:
		return false
	}
	return true
}

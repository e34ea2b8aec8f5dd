package repo

import (
	"crypto/sha256"
	"errors"
)

// Digest identifies content. It encodes itself, since gob reads a plain array byte by byte.
type Digest [sha256.Size]byte

// MarshalBinary implements encoding.BinaryMarshaler.
func (d Digest) MarshalBinary() ([]byte, error) { return d[:], nil }

// UnmarshalBinary implements encoding.BinaryUnmarshaler.
func (d *Digest) UnmarshalBinary(encoded []byte) error {
	if copy(d[:], encoded) != len(d) {
		return errors.New("the digest is cut short")
	}
	return nil
}

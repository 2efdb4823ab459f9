package disk

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// SameUser stands for the server's own user, where owners have none of their own.
const SameUser = -1

// UserRange is a range of user ids that nothing else on the host uses.
type UserRange struct{ First, Count int }

func (r UserRange) contains(id int) bool { return id >= r.First && id-r.First < r.Count }

// OwnerUsers returns the ids that owners run as, which is none unless the server is root.
func OwnerUsers() UserRange {
	if os.Geteuid() != 0 {
		return UserRange{}
	}
	mapped, _ := os.ReadFile("/proc/self/uid_map")
	for _, users := range []UserRange{
		{First: 0x7000_0000, Count: 1 << 24}, // above what useradd and systemd hand out
		{First: 60600, Count: 4900},          // for a container that has only 65,536 ids
	} {
		for line := range strings.Lines(string(mapped)) {
			var first, outside, count int64
			fmt.Sscan(line, &first, &outside, &count)
			if first <= int64(users.First) && int64(users.First+users.Count) <= first+count {
				return users
			}
		}
	}
	return UserRange{}
}

// User returns the user and group id that an owner's files belong to, or SameUser. It makes the owner's folders.
//
// The id is recorded nowhere but in who owns the owner's folder.
func (s *Store) User(owner string) (int, error) {
	if err := checkNames(owner); err != nil {
		return 0, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if user, ok := s.owners[owner]; ok {
		return user, nil
	}
	user, err := s.makeOwner(owner)
	if err != nil {
		return 0, fmt.Errorf("make folders for %s: %w", owner, err)
	}
	s.owners[owner] = user
	return user, nil
}

func (s *Store) makeOwner(owner string) (int, error) {
	for _, folder := range []string{s.layerPath(owner, ""), s.markerPath(owner, ""), s.volumePath(owner, "")} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return 0, err
		}
	}
	if s.users.Count == 0 {
		return SameUser, nil
	}
	if user, ok := s.recallUser(owner); ok {
		return user, nil
	}
	user, err := s.freeUser(owner)
	if err != nil {
		return 0, err
	}
	s.taken[user] = owner
	return user, giveTree(s.ownerPath(owner), user)
}

// recallUser finds the id that an owner was given before.
func (s *Store) recallUser(owner string) (int, bool) {
	info, err := os.Lstat(s.ownerPath(owner))
	if err != nil {
		return 0, false
	}
	user := userOf(info)
	if holder, taken := s.taken[user]; !s.users.contains(user) || taken && holder != owner {
		return 0, false
	}
	s.taken[user] = owner
	return user, true
}

// freeUser starts from a hash of the name, so that two servers on one host seldom choose the same id.
func (s *Store) freeUser(owner string) (int, error) {
	start := int(crc32.ChecksumIEEE([]byte(owner)) % uint32(s.users.Count))
	for offset := range s.users.Count {
		user := s.users.First + (start+offset)%s.users.Count
		if _, taken := s.taken[user]; !taken {
			return user, nil
		}
	}
	return 0, errors.New("every user id set aside for apps is in use")
}

// giveTree hands over an owner's folder, which holds files if it was copied here or made without root.
// The folder itself goes last, as it is the record that the rest is done.
func giveTree(dir string, user int) error {
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		return Give(path, user)
	})
	if err != nil {
		return err
	}
	return Give(dir, user)
}

// Give makes a file belong to a user that Store.User returned.
func Give(path string, user int) error {
	if user == SameUser {
		return nil
	}
	return os.Lchown(path, user, user)
}

package redact

// matcher is an Aho-Corasick automaton: it finds every pattern in one pass, a byte at a time.
type matcher struct {
	nodes []node
	// first holds the root's children, since most bytes are read there.
	first [256]int32
}

// root is the node of the empty prefix. As a child or sibling it means none.
const root = 0

// node stands for a prefix of some pattern.
type node struct {
	label          byte
	child, sibling int32
	// fallback is the node of this prefix's longest proper suffix.
	fallback int32
	depth    int32
	// match is the length of the longest pattern that ends here.
	match int32
}

func newMatcher(patterns []string) *matcher {
	m := &matcher{nodes: make([]node, 1)}
	for _, pattern := range patterns {
		m.insert(pattern)
	}
	for queue := []int32{root}; len(queue) > 0; queue = queue[1:] {
		parent := queue[0]
		for at := m.nodes[parent].child; at != root; at = m.nodes[at].sibling {
			if child := &m.nodes[at]; parent != root {
				child.fallback = m.step(m.nodes[parent].fallback, child.label)
				child.match = max(child.match, m.nodes[child.fallback].match)
			}
			queue = append(queue, at)
		}
	}
	return m
}

func (m *matcher) insert(pattern string) {
	at := int32(root)
	for _, b := range []byte(pattern) {
		next := m.child(at, b)
		if next == root {
			next = int32(len(m.nodes))
			m.nodes = append(m.nodes, node{label: b, sibling: m.nodes[at].child, depth: m.nodes[at].depth + 1})
			m.nodes[at].child = next
			if at == root {
				m.first[b] = next
			}
		}
		at = next
	}
	m.nodes[at].match = m.nodes[at].depth
}

func (m *matcher) child(parent int32, b byte) int32 {
	at := m.nodes[parent].child
	for at != root && m.nodes[at].label != b {
		at = m.nodes[at].sibling
	}
	return at
}

func (m *matcher) step(at int32, b byte) int32 {
	for ; at != root; at = m.nodes[at].fallback {
		if next := m.child(at, b); next != root {
			return next
		}
	}
	return m.first[b]
}

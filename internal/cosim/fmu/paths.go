package fmu

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	derivative = regexp.MustCompile(`^der\((.+?)(?:, *([1-9]))?\)$`)
	subscripts = regexp.MustCompile(`^(.+)\[(\d{1,9}(?:, *\d{1,9})*)\]$`)
	notInNames = regexp.MustCompile(`[^A-Za-z0-9_-]`)
)

// A segment is one name of a property's path, with the subscripts that the FMU gives it.
type segment struct {
	name    string
	indices []int
}

// segments splits a variable's name at its dots. Each der() around it becomes a folder in front.
func segments(variable string) []segment {
	if match := derivative.FindStringSubmatch(variable); match != nil {
		order, _ := strconv.Atoi(match[2]) // It is 0 if no order is given.
		return append(slices.Repeat([]segment{{name: "der"}}, max(order, 1)), segments(match[1])...)
	}
	var all []segment
	for part := range strings.SplitSeq(variable, ".") {
		var indices []int
		if match := subscripts.FindStringSubmatch(part); match != nil {
			part = match[1]
			for digits := range strings.SplitSeq(match[2], ",") {
				index, _ := strconv.Atoi(strings.TrimSpace(digits)) // The pattern admits only short numbers.
				indices = append(indices, index)
			}
		}
		all = append(all, segment{propertyName(part), indices})
	}
	return all
}

// propertyName puts _ for each character that a name cannot have, and before one that cannot start it.
func propertyName(text string) string {
	name := notInNames.ReplaceAllString(text, "_")
	if name == "" || strings.ContainsAny(name[:1], "0123456789-") {
		return "_" + name
	}
	return name
}

// String keeps the last subscript as the property's index. Any before it become part of the name.
func (s segment) String() string {
	text := s.name
	for i, index := range s.indices {
		if i < len(s.indices)-1 {
			text += "_" + strconv.Itoa(index)
		} else if index > 0 {
			text += "[" + strconv.Itoa(index) + "]"
		}
	}
	return text
}

// A namer gives the values of one FMU their paths, each a different one.
type namer struct {
	folder string
	taken  map[string]bool
	// suffixes holds the last number that was given to each path, since names in another script all collide.
	suffixes map[string]int
}

// paths returns a path for each value of a variable with those dimensions, row by row.
// A variable that would get an earlier one's path has _2 after its name, or _3 and so on.
func (n *namer) paths(variable string, dimensions []int) []string {
	all := segments(variable)
	folder, last := n.folder, all[len(all)-1]
	for _, s := range all[:len(all)-1] {
		folder += "/" + s.String()
	}
	paths := elements(folder, last, dimensions)
	plain := folder + "/" + last.String()
	for slices.ContainsFunc(paths, func(path string) bool { return n.taken[path] }) {
		if n.suffixes == nil {
			n.suffixes = map[string]int{}
		}
		n.suffixes[plain] = max(n.suffixes[plain], 1) + 1
		paths = elements(folder, segment{last.name + "_" + strconv.Itoa(n.suffixes[plain]), last.indices}, dimensions)
	}
	for _, path := range paths {
		n.taken[path] = true
	}
	return paths
}

func elements(folder string, s segment, dimensions []int) []string {
	if len(dimensions) == 0 {
		return []string{folder + "/" + s.String()}
	}
	var paths []string
	for index := range dimensions[0] {
		element := segment{s.name, append(slices.Clip(s.indices), index)}
		paths = append(paths, elements(folder, element, dimensions[1:])...)
	}
	return paths
}

package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/props"
)

// MaxCondition is the length of a condition in bytes.
const MaxCondition = 2000

// functions are those of expr that a condition may call. Others read the clock, or can take long.
var functions = []string{"abs", "min", "max", "floor", "ceil", "round", "int", "float", "string"}

// A condition is a compiled expression over signals.
//
// Each getprop takes its type from where it stands: a bool beside "and" or "true", text beside text, and else a
// number. So 1 and true compare equal, as in FlightGear, and a mistake in types is found before any signal exists.
type condition struct {
	text     string
	operands []*operand
	program  *vm.Program
	machine  vm.VM
	scope    scope
}

// An operand is one getprop.
type operand struct {
	use
	// list is the field of the scope that the program reads it from.
	list *ast.IdentifierNode
}

// A scope is what a program can read. The lists have an item for each operand, and names that no user can type.
type scope struct {
	Time    float64   `expr:"time"`
	Numbers []float64 `expr:"getprop number"`
	Bools   []bool    `expr:"getprop bool"`
	Texts   []string  `expr:"getprop text"`
}

const (
	asNumber = "getprop number"
	asBool   = "getprop bool"
	asText   = "getprop text"
)

func compile(text, place string) (*condition, error) {
	if len(text) > MaxCondition {
		return nil, fmt.Errorf("%s: the condition is over the limit of %d bytes", place, MaxCondition)
	}
	c := &condition{text: strings.Join(strings.Fields(text), " ")}
	p := &patcher{condition: c, place: place, operandOf: map[ast.Node]*operand{}}
	options := []expr.Option{expr.Env(&c.scope), expr.AsBool(), expr.WarnOnAny(), expr.Patch(p), expr.DisableAllBuiltins()}
	for _, name := range functions {
		options = append(options, expr.EnableBuiltin(name))
	}
	parsed, err := parser.Parse(text)
	if err == nil {
		p.alone = isGetprop(parsed.Node)
		c.program, err = expr.Compile(text, options...)
	}
	if p.err != nil {
		err = p.err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: in the condition %.200q: %s", place, c.text, explain(err, text))
	}
	n := len(c.operands)
	c.scope = scope{Numbers: make([]float64, n), Bools: make([]bool, n), Texts: make([]string, n)}
	return c, nil
}

// explain puts an error of expr on one line.
func explain(err error, text string) string {
	located, ok := errors.AsType[*file.Error](err)
	switch {
	case !ok:
		return err.Error()
	case strings.ContainsAny(text, "“”‘’"):
		return located.Message + "; it has curly quotes"
	case strings.Contains(text, "/") && !strings.Contains(text, "getprop"):
		return located.Message + `; a property is read as getprop("/PATH")`
	}
	return fmt.Sprintf("%s, at character %d", located.Message, located.From+1)
}

// A patcher replaces each getprop by an item of the scope. It meets a node's children before the node.
type patcher struct {
	*condition
	place string
	// alone says that the whole condition is one getprop.
	alone     bool
	operandOf map[ast.Node]*operand
	err       error
}

func isGetprop(n ast.Node) bool {
	call, isCall := n.(*ast.CallNode)
	if !isCall {
		return false
	}
	name, named := call.Callee.(*ast.IdentifierNode)
	return named && name.Value == "getprop"
}

func (p *patcher) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.CallNode:
		if isGetprop(n) {
			p.replace(node, n.Arguments)
		}
	case *ast.BuiltinNode:
		if n.Name == "string" {
			p.read(asText, n.Arguments...)
		}
	case *ast.ConditionalNode:
		p.read(asBool, n.Cond)
	case *ast.UnaryNode:
		if n.Operator == "!" || n.Operator == "not" {
			p.read(asBool, n.Node)
		}
	case *ast.BinaryNode:
		p.visitBinary(n)
	}
}

func (p *patcher) visitBinary(n *ast.BinaryNode) {
	switch n.Operator {
	case "..":
		p.err = errors.New("a range is not allowed; write 1 <= x <= 9")
	case "and", "&&", "or", "||":
		p.read(asBool, n.Left, n.Right)
	case "contains", "startsWith", "endsWith", "matches":
		p.read(asText, n.Left, n.Right)
	case "==", "!=", "in":
		p.read(listFor(n.Right), n.Left)
		p.read(listFor(n.Left), n.Right)
	}
}

// listFor returns how to read a getprop that is compared with other.
func listFor(other ast.Node) string {
	switch n := other.(type) {
	case *ast.BoolNode:
		return asBool
	case *ast.StringNode:
		return asText
	case *ast.ArrayNode:
		if len(n.Nodes) > 0 {
			return listFor(n.Nodes[0])
		}
	}
	return asNumber
}

func (p *patcher) read(list string, nodes ...ast.Node) {
	for _, n := range nodes {
		if o := p.operandOf[n]; o != nil {
			o.list.Value = list
		}
	}
}

func (p *patcher) replace(node *ast.Node, arguments []ast.Node) {
	var typed *ast.StringNode
	if len(arguments) == 1 {
		typed, _ = arguments[0].(*ast.StringNode)
	}
	if typed == nil {
		p.err = errors.New("getprop takes one path, in quotes")
		return
	}
	path, err := props.Resolve("/", typed.Value)
	if err != nil {
		p.err = err
		return
	}
	o := &operand{use: use{path: path, place: p.place}, list: &ast.IdentifierNode{Value: asNumber}}
	if p.alone {
		o.list.Value = asBool
	}
	ast.Patch(node, &ast.MemberNode{Node: o.list, Property: &ast.IntegerNode{Value: len(p.operands)}})
	p.operands, p.operandOf[*node] = append(p.operands, o), o
}

// errNoValue says that a condition cannot be judged yet.
var errNoValue = errors.New("a property has no value")

// holds evaluates the condition on the signals as they are.
func (c *condition) holds(simSec float64) (bool, error) {
	c.scope.Time = simSec
	if err := c.fillScope(); err != nil {
		return false, err
	}
	result, err := c.machine.Run(c.program, &c.scope)
	if err != nil {
		return false, errors.New(explain(err, ""))
	}
	return result == true, nil
}

func (c *condition) fillScope() error {
	for i, o := range c.operands {
		v := o.signal.Value()
		if v.Type() == props.None {
			return errNoValue
		}
		if o.list.Value == asText {
			c.scope.Texts[i] = v.String()
			continue
		}
		if signals.IsText(v.Type()) {
			number, err := signals.Fit(v, props.Double)
			if err != nil {
				return fmt.Errorf("%s holds text, where the condition needs a number", o.path)
			}
			v = number
		}
		c.scope.Numbers[i], c.scope.Bools[i] = v.Float(), v.Bool()
	}
	return nil
}

// values describes what the condition reads.
func (c *condition) values() []string {
	var values []string
	for _, o := range c.operands {
		text := fmt.Sprintf("%s is %.80s", o.path, o.signal.Value())
		if v := o.signal.Value(); v.Type() == props.None {
			text = o.path + " has no value"
		} else if v.Type() == props.String {
			text = fmt.Sprintf("%s is %.80q", o.path, v)
		}
		if !slices.Contains(values, text) {
			values = append(values, text)
		}
	}
	return values
}

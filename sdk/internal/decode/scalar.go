package decode

import (
	"encoding"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/format"
)

var (
	textUnmarshalerType = reflect.TypeFor[encoding.TextUnmarshaler]()
	durationType        = reflect.TypeFor[time.Duration]()
	urlType             = reflect.TypeFor[url.URL]()

	booleans = map[string]bool{"true": true, "yes": true, "on": true, "1": true, "false": false, "no": false, "off": false, "0": false}
)

// isScalar says whether one key fills a type.
func isScalar(t reflect.Type) bool {
	if t == urlType || reflect.PointerTo(t).Implements(textUnmarshalerType) {
		return true
	}
	switch t.Kind() {
	case reflect.Pointer:
		return isScalar(t.Elem())
	case reflect.Slice:
		return t.Elem().Kind() == reflect.Uint8
	}
	return t.Kind() == reflect.String || t.Kind() >= reflect.Bool && t.Kind() <= reflect.Float64
}

func (d *decoder) scalar(path string, node any, v reflect.Value) {
	key, ok := node.(format.Key)
	if !ok || key.Type == format.EmptyList || key.Type == format.EmptyMap {
		d.fail(path, "is %s, where one value is expected", shape(node))
		return
	}
	d.used = append(d.used, string(key.Type), key.Value)
	want, cause := setScalar(key, v)
	if want == "" {
		return
	}
	if key.Line > 0 {
		path = fmt.Sprintf("line %d: %s", key.Line, path)
	}
	switch {
	case d.Secret(key):
		d.fail(path, "the secret value is not %s", want)
	case cause != nil:
		d.fail(path, "%.80q is not %s: %w", key.Value, want, cause)
	default:
		d.fail(path, "%.80q is not %s", key.Value, want)
	}
}

// setScalar returns what the value should have been, if it is not. The cause may quote the value.
func setScalar(key format.Key, v reflect.Value) (want string, cause error) {
	// Files that people edit gather trailing blanks, which only text keeps.
	trimmed := key
	trimmed.Value = strings.TrimSpace(key.Value)
	switch t := v.Type(); {
	case reflect.PointerTo(t).Implements(textUnmarshalerType):
		parsed := reflect.New(t) // not the default, which may share memory with an earlier value
		if err := parsed.Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(trimmed.Value)); err != nil {
			return "a valid " + t.String(), err
		}
		v.Set(parsed.Elem())
	case t == urlType:
		parsed, err := url.Parse(trimmed.Value)
		if err != nil {
			return "a URL", errors.Unwrap(err)
		}
		v.Set(reflect.ValueOf(*parsed))
	case t == durationType:
		duration, err := time.ParseDuration(trimmed.Value)
		if err != nil {
			return "a duration with a unit, such as 30s or 1h15m", nil
		}
		v.SetInt(int64(duration))
	case t.Kind() == reflect.String:
		v.SetString(key.Value)
	case t.Kind() == reflect.Slice:
		v.SetBytes([]byte(key.Value))
	case t.Kind() == reflect.Bool:
		truth, ok := booleans[strings.ToLower(trimmed.Value)]
		if !ok && key.Type != format.Flag {
			return "true or false", nil
		}
		v.SetBool(truth || key.Type == format.Flag)
	default:
		return setNumber(trimmed, v), nil
	}
	return "", nil
}

func setNumber(key format.Key, v reflect.Value) (want string) {
	decimal, ok := key.Decimal()
	if !ok {
		decimal = ""
	}
	// Tools write 25 as 25.0. As text, 1.000 may as well mean a thousand.
	if whole, fraction, _ := strings.Cut(decimal, "."); fraction == "0" || key.Type == format.Number && strings.Trim(fraction, "0") == "" {
		decimal = whole
	}
	var err error
	switch want = "a whole number"; {
	case v.CanInt():
		var n int64
		n, err = strconv.ParseInt(decimal, 10, v.Type().Bits())
		v.SetInt(n)
	case v.CanUint():
		var n uint64
		want += ", 0 or more"
		n, err = strconv.ParseUint(decimal, 10, v.Type().Bits())
		v.SetUint(n)
	default:
		var x float64
		want = "a number"
		x, err = strconv.ParseFloat(decimal, v.Type().Bits())
		v.SetFloat(x)
	}
	switch {
	case errors.Is(err, strconv.ErrRange):
		return "within the range of " + v.Kind().String()
	case err != nil:
		return want
	}
	return ""
}

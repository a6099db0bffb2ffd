package catalog

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource/tableconvertor"
	crdtable "k8s.io/apiextensions-apiserver/pkg/registry/customresourcedefinition/tableconvertor"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apiserver/pkg/registry/rest"
	apiserviceetcd "k8s.io/kube-aggregator/pkg/registry/apiservice/etcd"
	"k8s.io/kubernetes/pkg/printers"
	"k8s.io/kubernetes/pkg/printers/internalversion"
	printerstorage "k8s.io/kubernetes/pkg/printers/storage"
)

var builtinColumns = sync.OnceValue(func() rest.TableConvertor {
	return printerstorage.TableConvertor{TableGenerator: printers.NewTableGenerator().With(internalversion.AddHandlers)}
})

// Table returns the table that kubectl get prints for objects in the served version. Ages are relative to
// now, and each row includes its object.
func (r *Resource) Table(served []Object, now time.Time) (*metav1.Table, error) {
	now = now.Truncate(time.Second)
	printAll := r.printBuiltin
	if r.CRD != nil {
		printAll = r.printCustom
	}
	table, err := printAll(served, now)
	if err != nil {
		return nil, err
	}
	for i := range table.Rows {
		table.Rows[i].Object = runtime.RawExtension{Object: served[i]}
	}
	return table, nil
}

func (r *Resource) printBuiltin(served []Object, now time.Time) (*metav1.Table, error) {
	empty, err := Scheme.New(r.hub.WithKind(r.ListKind))
	if err != nil {
		return nil, err
	}
	ctx, printer := context.Background(), builtinColumns()
	switch r.Kind.Kind {
	case "APIService":
		printer = &apiserviceetcd.REST{}
	case "CustomResourceDefinition":
		printer = crdtable.New()
	}
	table, err := printer.ConvertToTable(ctx, empty, nil)
	if err != nil { // the kind has no columns of its own
		printer = rest.NewDefaultTableConvertor(r.GroupResource())
		if table, err = printer.ConvertToTable(ctx, empty, nil); err != nil {
			return nil, err
		}
	}
	hasAges := !slices.ContainsFunc(table.ColumnDefinitions, func(c metav1.TableColumnDefinition) bool { return c.Name == "Created At" })
	table.Rows = make([]metav1.TableRow, 0, len(served))
	for _, object := range served {
		internal, err := r.ToInternal(WithoutManagedFields(object).DeepCopyObject().(Object))
		if err != nil {
			return nil, err
		}
		if hasAges {
			// The printers compute ages from the wall clock, so shift the object's times by the difference from virtual
			// time.
			shiftTimes(reflect.ValueOf(internal), time.Since(now)) //nolint:forbidigo // it cancels the printers' own reading
		}
		one, err := printer.ConvertToTable(ctx, internal, nil)
		if err != nil {
			return nil, err
		}
		table.Rows = append(table.Rows, one.Rows...)
	}
	return table, nil
}

func shiftTimes(v reflect.Value, by time.Duration) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			shiftTimes(v.Elem(), by)
		}
	case reflect.Slice:
		for i := 0; v.Type().Elem().Kind() == reflect.Struct && i < v.Len(); i++ {
			shiftTimes(v.Index(i), by)
		}
	case reflect.Struct:
		if !v.CanSet() {
			return
		}
		if t, ok := v.Addr().Interface().(*time.Time); ok && !t.IsZero() {
			*t = t.Add(by)
			return
		}
		for i := range v.NumField() {
			shiftTimes(v.Field(i), by)
		}
	}
}

func (r *Resource) printCustom(served []Object, now time.Time) (*metav1.Table, error) {
	columns := r.columns
	if len(columns) == 0 {
		columns = []apiextensionsv1.CustomResourceColumnDefinition{{
			Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp", Description: metav1.ObjectMeta{}.SwaggerDoc()["creationTimestamp"],
		}}
	}
	// The table convertor computes ages from the wall clock, so fetch dates as strings and convert them to ages
	// here.
	asText := slices.Clone(columns)
	for i := range asText {
		if asText[i].Type == "date" {
			asText[i].Type = "string"
		}
	}
	printer, _ := tableconvertor.New(asText) // after an invalid JSONPath, the printer still has the columns before it
	list, items := &unstructured.UnstructuredList{}, make([]runtime.Object, len(served))
	for i, object := range served {
		items[i] = object
	}
	if err := meta.SetList(list, items); err != nil {
		return nil, err
	}
	table, err := printer.ConvertToTable(context.Background(), list, nil)
	if err != nil {
		return nil, err
	}
	for i := 1; i < len(table.ColumnDefinitions); i++ { // column 0 is the name
		if table.ColumnDefinitions[i].Type = columns[i-1].Type; columns[i-1].Type == "date" {
			for _, row := range table.Rows {
				row.Cells[i] = age(row.Cells[i], now)
			}
		}
	}
	return table, nil
}

func age(cell any, now time.Time) any {
	text, ok := cell.(string)
	if !ok {
		return nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return "<invalid>"
	}
	return duration.HumanDuration(now.Sub(at))
}

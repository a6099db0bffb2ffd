package world

import (
	"github.com/gitopsim/gitopsim/sim/internal/addon"
	"github.com/gitopsim/gitopsim/store"
)

// addOnsTable has a record for each add-on that was asked for by name.
const addOnsTable = "add-ons"

// EnableAddOns installs the named add-ons in the home cluster. It creates only the objects that are missing, and
// lets no virtual time pass. It takes the world lock itself.
func (w *World) EnableAddOns(names ...string) error {
	addOns, err := addon.FindAll(names)
	if err != nil || len(addOns) == 0 {
		return err
	}
	return w.Do(func() error {
		enabled := store.RecordsIn[bool](w.Store, addOnsTable)
		for _, a := range addOns {
			if err := w.InstallAddOn(w.Home, a); err != nil {
				return err
			}
			if _, known := enabled.Get("", a.Name); !known {
				enabled.Put("", a.Name, true)
			}
		}
		return nil
	})
}

// InstallAddOn creates those of an add-on's objects that a cluster lacks.
func (w *World) InstallAddOn(c *Cluster, a addon.AddOn) error { return a.Install(c.API) }

// EnabledAddOns names the add-ons that [World.EnableAddOns] has installed, as opposed to those whose CRDs were applied.
func EnabledAddOns(view *store.View) []string {
	var names []string
	for _, name := range addon.Names() {
		if _, enabled := store.RecordsAt[bool](view, addOnsTable).Get("", name); enabled {
			names = append(names, name)
		}
	}
	return names
}

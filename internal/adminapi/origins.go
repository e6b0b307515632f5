package adminapi

// Overridden is what an ancestor has in the place of an entry or a key. To a caller who may not see that ancestor it
// is given only for what the scope itself overrides, and without its value.
type Overridden struct {
	Scope string  `json:"scope" doc:"Empty where an override takes the place of what the scope itself has."`
	Key   string  `json:"key,omitempty" doc:"The list or map that is replaced whole, or the key whose value makes way for keys below it."`
	Value *string `json:"value,omitempty" doc:"With its references as written. Absent for a file, a secret item, and where there is no single value."`
}

// ItemOrigin is an item that goes into a key's value.
type ItemOrigin struct {
	Name      string      `json:"name"`
	From      string      `json:"from,omitempty" doc:"The ancestor that has it, unless it is the scope's own."`
	Overrides *Overridden `json:"overrides,omitempty"`
	For       string      `json:"for,omitempty" doc:"The selector of the override that gives it its value."`
}

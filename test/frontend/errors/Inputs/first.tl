// Imported by names.tl.
func _hidden() { return 1 }
func shared() { return 1 }

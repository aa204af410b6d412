// Imported by names.tl.
func shared() { return 2 }

"""The panel. Only this package uses Qt or the application's windows."""

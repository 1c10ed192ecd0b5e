"""Sex from whichever measurements a specimen offers."""

"""How much of a jaw the encoder is shown. `--help` imports this: keep it light."""

POINTS = 4096
CLOUDS = 32
POINT_LIMITS = (512, 16_384)

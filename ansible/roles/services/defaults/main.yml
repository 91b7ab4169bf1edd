---
# How long an upgrade waits for running turns to end. After that it gives up, and changes nothing.
magenta_turn_wait_seconds: 1800
# How long a release has to become healthy. A first start builds the images.
magenta_health_wait_seconds: 900

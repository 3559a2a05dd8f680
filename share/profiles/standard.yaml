# What holds unless another profile is chosen: the agent's own settings.
description: For everyday work

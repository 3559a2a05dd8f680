description: A desktop with a browser and office programs, and no agent
template: desktop
command: [sleep, infinity]

vm_sources = files('accelerator.c', 'domain.c', 'host.c', 'vm.c')
vm_helpers = {'vm': [files('libvirt.c'), [deps['libvirt'], deps['libvirt-qemu']]]}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * virtio-fs on a PCI bus
 */

#include "qemu/osdep.h"
#include "hw/virtio/virtio-pci.h"
#include "virtio-fs.h"

#define TYPE_VIRTIO_FS_PCI "virtio-fs-pci-base"
OBJECT_DECLARE_SIMPLE_TYPE(VirtIOFSPCI, VIRTIO_FS_PCI)

struct VirtIOFSPCI {
    VirtIOPCIProxy parent_obj;

    VirtIOFS vdev;
};

/*
 * There is no ioeventfd: waking another thread costs more than serving the
 * request.
 */
static const Property virtio_fs_pci_properties[] = {
    DEFINE_PROP_UINT32("vectors", VirtIOPCIProxy, nvectors, 3),
};

static void virtio_fs_pci_realize(VirtIOPCIProxy *proxy, Error **errp)
{
    virtio_pci_force_virtio_1(proxy);
    qdev_realize(DEVICE(&VIRTIO_FS_PCI(proxy)->vdev), BUS(&proxy->bus), errp);
}

static void virtio_fs_pci_class_init(ObjectClass *oc, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->desc = "A directory of the host's, served by QEMU itself";
    set_bit(DEVICE_CATEGORY_STORAGE, dc->categories);
    device_class_set_props(dc, virtio_fs_pci_properties);
    VIRTIO_PCI_CLASS(oc)->realize = virtio_fs_pci_realize;
    PCI_DEVICE_CLASS(oc)->class_id = PCI_CLASS_STORAGE_OTHER;
}

static void virtio_fs_pci_init(Object *obj)
{
    VirtIOFSPCI *s = VIRTIO_FS_PCI(obj);

    virtio_instance_init_common(obj, &s->vdev, sizeof(s->vdev), TYPE_VIRTIO_FS);
}

static const VirtioPCIDeviceTypeInfo virtio_fs_pci_info = {
    .base_name = TYPE_VIRTIO_FS_PCI,
    .generic_name = "virtio-fs-pci",
    .instance_size = sizeof(VirtIOFSPCI),
    .instance_init = virtio_fs_pci_init,
    .class_init = virtio_fs_pci_class_init,
};

static void virtio_fs_pci_register(void)
{
    virtio_pci_types_register(&virtio_fs_pci_info);
}

type_init(virtio_fs_pci_register)

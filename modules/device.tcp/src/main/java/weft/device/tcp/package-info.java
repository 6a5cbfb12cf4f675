/** Implements the device's interfaces: the device, its domains, connection identifiers and queue pairs. */
package weft.device.tcp;

/** The contract of the device SPI, and the rig that runs it on two open devices. */
package weft.conformance.device;

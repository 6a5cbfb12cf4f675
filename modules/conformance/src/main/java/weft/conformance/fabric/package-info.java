/** The contract of the fabric SPI, and the rig that runs it on two open fabrics. */
package weft.conformance.fabric;

/** The contract of the fabric SPI. */
package weft.conformance.fabric;

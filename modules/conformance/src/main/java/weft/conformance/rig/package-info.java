/** The fabrics, endpoints and operations that the fabric contracts drive. */
package weft.conformance.rig;

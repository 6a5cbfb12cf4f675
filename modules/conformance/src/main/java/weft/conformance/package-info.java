/**
 * The suites. Extend {@link weft.conformance.DeviceConformance} in a test source set, or run {@link
 * weft.conformance.Main}. These system properties choose what is tested:
 *
 * <ul>
 *   <li>{@code weft.conformance.device}, {@code weft.conformance.provider}: names, with commas between. The default is
 *       all that are installed. A device that is named must be available.
 *   <li>{@code weft.conformance.address}: this machine's IP address on the device; 127.0.0.1 by default.
 *   <li>{@code weft.conformance.patience}: the seconds to wait for something that must happen; 15.
 *   <li>{@code weft.conformance.effort}: scales the number of examples and rounds, in percent; 100.
 *   <li>{@code weft.conformance.seed}: for the properties and the simulator; 1.
 *   <li>{@code weft.conformance.trace}: {@code true} prints the simulator's trace.
 * </ul>
 */
package weft.conformance;

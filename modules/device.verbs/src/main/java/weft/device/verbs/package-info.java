/**
 * The entry to the verbs device: its provider, the open device, and the diagnosis of a machine. Below it lie, in order,
 * {@code connection}, {@code adapter}, {@code library} and {@code generated}.
 */
package weft.device.verbs;

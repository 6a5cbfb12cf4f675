/** A process under test. It holds conversations on every provider and device, and checks each byte and completion. */
package weft.soak.worker;

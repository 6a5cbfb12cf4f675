/** {@code weft perf}: its options, the protocol between its two processes, and its results. */
package weft.cli.perf;

/**
 * Ordinary programs, which know nothing of Weft. Each is a server when run without a port, and otherwise its client. A
 * server prints {@code port N} and ends with its input. A client throws if an answer is wrong, and prints {@code ok}.
 */
package weft.dropin.programs;

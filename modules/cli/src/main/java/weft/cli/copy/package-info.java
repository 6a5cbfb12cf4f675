/** {@code weft copy}: sends one file, which appears at the receiver whole or not at all. */
package weft.cli.copy;

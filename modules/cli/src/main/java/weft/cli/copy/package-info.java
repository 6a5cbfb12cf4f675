/** {@code weft copy}: sends trees of files, each of which appears at the receiver whole or not at all. */
package weft.cli.copy;

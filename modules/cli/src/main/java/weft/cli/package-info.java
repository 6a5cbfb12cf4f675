/** The entry point, and the subcommands that need no package of their own. */
package weft.cli;

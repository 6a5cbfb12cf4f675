/** What a provider implements. Programs need this package only to list providers. */
package weft.fabric.spi;

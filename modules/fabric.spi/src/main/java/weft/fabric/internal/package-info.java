/** The choice among the installed providers and devices. */
package weft.fabric.internal;

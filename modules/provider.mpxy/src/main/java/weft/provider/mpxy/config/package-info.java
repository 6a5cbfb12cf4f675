/** The settings, and the options of mpxyd.conf. */
package weft.provider.mpxy.config;

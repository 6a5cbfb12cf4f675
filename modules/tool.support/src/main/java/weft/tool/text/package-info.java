/** Text for the command line: sizes and times, tables, JSON and error messages. */
package weft.tool.text;

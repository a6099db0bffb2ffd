// A small virtual DOM. Views describe the page with h(), and render() updates the page to match.
// Elements are reused where possible, so focus, scrolling and selection survive
// a live update. A string only ever becomes a text node, never markup.

/** @typedef {{tag: string, props: Record<string, any>, children: Child[]}} VNode */
/** @typedef {VNode | string} Child */

const SVG = 'http://www.w3.org/2000/svg';
const DOM_PROPERTIES = new Set(['value', 'checked']);

/** The virtual node that each element was last rendered from. @type {WeakMap<Node, VNode>} */
const vnodes = new WeakMap();

/**
 * Describes an element: h('a.button', {href}, 'Open'). The props may be left out.
 * A child that is false or null becomes an empty text node, so its siblings keep their positions.
 * An element whose `key` prop changes is recreated.
 * @param {string} selector
 * @returns {VNode}
 */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split('.');
  const props = rest[0]?.constructor === Object && !rest[0].tag ? rest.shift() : {};
  props.class = [...classes, props.class].filter(Boolean).join(' ') || null;
  const children = rest.flat(Infinity).map((child) => child?.tag ? child : String(child === false ? '' : child ?? ''));
  return { tag, props, children };
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function render(parent, children) {
  children.forEach((child, i) => {
    const old = parent.childNodes[i];
    const node = old && canReuse(old, child) ? old : create(parent, child);
    update(node, child);
    if (!old) parent.append(node);
    else if (node !== old) old.replaceWith(node);
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

function canReuse(node, child) {
  if (typeof child === 'string') return node.nodeType === Node.TEXT_NODE;
  const previous = vnodes.get(node);
  return previous?.tag === child.tag && previous.props.key === child.props.key;
}

function create(parent, child) {
  if (typeof child === 'string') return document.createTextNode('');
  const isSVG = child.tag === 'svg' || parent.namespaceURI === SVG;
  return isSVG ? document.createElementNS(SVG, child.tag) : document.createElement(child.tag);
}

function update(node, child) {
  if (typeof child === 'string') {
    if (node.data !== child) node.data = child;
    return;
  }
  const before = vnodes.get(node)?.props ?? {};
  vnodes.set(node, child);
  render(node, child.children); // Children come first, because a select's value needs its options.
  for (const name of Object.keys({ ...before, ...child.props })) {
    if (child.props[name] !== before[name]) setProp(node, name, child.props[name]);
  }
}

function setProp(element, name, value) {
  if (name === 'key') return;
  if (name.startsWith('on')) element[name] = (event) => void value?.(event); // Returning false would cancel the event.
  else if (DOM_PROPERTIES.has(name)) element[name] = value ?? null;
  else if (name === 'style') element.style.cssText = value ?? ''; // The content security policy forbids the style attribute.
  else if (name.startsWith('aria-') && value != null) element.setAttribute(name, value);
  else if (value == null || value === false) element.removeAttribute(name);
  else element.setAttribute(name, value === true ? '' : value);
}

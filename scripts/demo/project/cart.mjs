import { shippingFor } from './shipping.mjs';

export function totalOf(items) {
  const goods = items.reduce((sum, { price, count }) => sum + price, 0);
  return goods + shippingFor(goods);
}
